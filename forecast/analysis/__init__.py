"""The one computation behind the page, the command line and the API."""

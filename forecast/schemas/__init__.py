"""The stored formats of links and settings files. They import nothing from the rest of the package."""

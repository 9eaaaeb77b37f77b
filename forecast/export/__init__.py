"""An analysis as a PDF, HTML, workbook or PNG file."""

"""The inspection job: a thickness report becomes an approval note and a workbook."""

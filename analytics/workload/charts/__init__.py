"""Plotly figures as plain dictionaries, which `static/charts.js` draws."""

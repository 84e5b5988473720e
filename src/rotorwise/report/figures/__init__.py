"""Figures as the JSON that plotly.js draws. Plotly's own Python classes would take longer than the whole page."""

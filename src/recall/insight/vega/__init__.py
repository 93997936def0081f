"""Each kind of chart as Vega-Lite. A chart has one mark and its own data, and never an address."""

"""An election's map, from HexJSON, GeoJSON or TopoJSON to outlines that a chart can draw."""

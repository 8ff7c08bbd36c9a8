"""One module per input format.

To add a format, write one of the following. Frame ranges, types, regions and scales then apply
without further code.

- Tabular data: build a `ColumnSource` and pass it to `read_table`, as `parquet` does. Register the
  reader in `dispatch.SIGNATURES`.
- Text with a header before each frame: define a `DumpFormat`, as `dumps.xyz` does. Register it in
  `text.DUMP_FORMATS`.
- Anything else: return an `IndexedTrajectory`, as `gsd` does. Register the reader in
  `dispatch.SIGNATURES`.
"""

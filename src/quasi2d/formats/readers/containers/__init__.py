"""Files of named arrays: NumPy archives, MATLAB files and HDF5."""

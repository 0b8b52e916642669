from fourfold.kernels.table cimport Table

cdef tuple list_cells(Table table, list axes, double scale)
cdef list list_values(list axes, list codes, Py_ssize_t labels)

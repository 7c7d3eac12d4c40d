# The namespace cltensor.numpy, and its tests.

EXTRA_DIST += \
	python/cltensor/numpy/__init__.py \
	python/cltensor/numpy/_borrowed.py \
	python/cltensor/numpy/_bridge.py \
	python/cltensor/numpy/_convert.py \
	python/cltensor/numpy/_creation.py \
	python/cltensor/numpy/_dispatch.py \
	python/cltensor/numpy/_dtypes.py \
	python/cltensor/numpy/_elementwise.py \
	python/cltensor/numpy/_fallback.py \
	python/cltensor/numpy/_flat.py \
	python/cltensor/numpy/_folds.py \
	python/cltensor/numpy/_formulas.py \
	python/cltensor/numpy/_grids.py \
	python/cltensor/numpy/_indexing.py \
	python/cltensor/numpy/_inspection.py \
	python/cltensor/numpy/_layout.py \
	python/cltensor/numpy/_members.py \
	python/cltensor/numpy/_ndarray.py \
	python/cltensor/numpy/_plan.py \
	python/cltensor/numpy/_products.py \
	python/cltensor/numpy/_ranges.py \
	python/cltensor/numpy/_reductions.py \
	python/cltensor/numpy/_reinterpret.py \
	python/cltensor/numpy/_rounding.py \
	python/cltensor/numpy/_scalar.py \
	python/cltensor/numpy/_scans.py \
	python/cltensor/numpy/_selection.py \
	python/cltensor/numpy/_shapes.py \
	python/cltensor/numpy/_sorting.py \
	python/cltensor/numpy/_ufunc.py \
	python/cltensor/numpy/_ufunc_methods.py \
	python/cltensor/numpy/_writes.py \
	python/cltensor/numpy/fft.py \
	python/cltensor/numpy/lib/__init__.py \
	python/cltensor/numpy/lib/stride_tricks.py \
	python/cltensor/numpy/linalg.py \
	tests/python/numpy/against_numpy.py \
	tests/python/numpy/test_np_indexing.py \
	tests/python/numpy/test_np_objects.py \
	tests/python/numpy/test_np_precision.py \
	tests/python/numpy/test_np_reductions.py \
	tests/python/numpy/test_np_shapes.py \
	tests/python/numpy/test_np_ufuncs.py \
	$(END)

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
	python/cltensor/numpy/_formulas.py \
	python/cltensor/numpy/_indexing.py \
	python/cltensor/numpy/_layout.py \
	python/cltensor/numpy/_members.py \
	python/cltensor/numpy/_ndarray.py \
	python/cltensor/numpy/_reinterpret.py \
	python/cltensor/numpy/_scalar.py \
	python/cltensor/numpy/_shapes.py \
	python/cltensor/numpy/_ufunc.py \
	python/cltensor/numpy/_ufunc_methods.py \
	python/cltensor/numpy/fft.py \
	python/cltensor/numpy/linalg.py \
	tests/python/numpy/against_numpy.py \
	tests/python/numpy/test_np_ufuncs.py \
	$(END)

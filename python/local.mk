# The Python package, which pip installs, and its tests.

EXTRA_DIST += \
	python/LICENSE \
	python/cltensor/__init__.py \
	python/cltensor/_arguments.py \
	python/cltensor/_array.py \
	python/cltensor/_calls.py \
	python/cltensor/_creation.py \
	python/cltensor/_device.py \
	python/cltensor/_dlpack.py \
	python/cltensor/_dtypes.py \
	python/cltensor/_elementwise.py \
	python/cltensor/_evaluation.py \
	python/cltensor/_files.py \
	python/cltensor/_graph.py \
	python/cltensor/_host.py \
	python/cltensor/_indexing.py \
	python/cltensor/_info.py \
	python/cltensor/_library.py \
	python/cltensor/_manipulation.py \
	python/cltensor/_printing.py \
	python/cltensor/_products.py \
	python/cltensor/_reductions.py \
	python/cltensor/_sorting.py \
	python/cltensor/_statistics.py \
	python/cltensor/_views.py \
	python/cltensor/nn.py \
	python/cltensor/py.typed \
	python/cltensor/random.py \
	python/pyproject.toml \
	tests/python/conftest.py \
	tests/python/oracle.py \
	tests/python/programs.py \
	tests/python/test_devices.py \
	tests/python/test_docs.py \
	tests/python/test_exchange.py \
	tests/python/test_files.py \
	tests/python/test_functions.py \
	tests/python/test_graphs.py \
	tests/python/test_process.py \
	tests/python/test_programs.py \
	tests/python/test_prototypes.py \
	tests/python/test_sklearn.py \
	$(END)

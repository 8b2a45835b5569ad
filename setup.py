"""The one setting that pyproject.toml cannot express."""

import sysconfig

from setuptools import setup

# One wheel with the stable ABI serves every Python from 3.11 on, but a free-threaded Python lacks that ABI.
is_free_threaded = sysconfig.get_config_var("Py_GIL_DISABLED")
setup(options={} if is_free_threaded else {"bdist_wheel": {"py_limited_api": "cp311"}})

from checks.staging import _ALLOWED_LIBRARY


def test_a_binary_may_need_libdavit_and_its_front_end_but_no_plugin():
    assert _ALLOWED_LIBRARY.match("libdavit.so.1")
    assert _ALLOWED_LIBRARY.match("libdavit-SPIRV-Tools-0123456789ab.so")
    assert not _ALLOWED_LIBRARY.match("libdavit_null.so")

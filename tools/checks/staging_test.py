from checks.staging import _ALLOWED_LIBRARY, may_need


def test_a_binary_may_need_libdavit_and_its_front_end_but_no_plugin():
    assert _ALLOWED_LIBRARY.match("libdavit.so.1")
    assert _ALLOWED_LIBRARY.match("libdavit-SPIRV-Tools-0123456789ab.so")
    assert not _ALLOWED_LIBRARY.match("libdavit_null.so")


def test_only_the_server_may_need_grpc_and_nothing_protobuf():
    for library in ("libgrpc++.so.1.51", "libgrpc.so.29", "libgpr.so.29"):
        assert may_need("davit-serve", library)
        for binary in ("davit", "libdavit.so.1", "libdavit_cuda.so", "libdavit_remote.so"):
            assert not may_need(binary, library)
    for binary in ("davit-serve", "libdavit_remote.so"):
        assert not may_need(binary, "libprotobuf-lite.so.32")


def test_only_the_remote_plugin_and_the_server_may_need_what_grpc_does():
    for library in ("libabsl_status.so.20220623", "libcrypto.so.3"):
        assert may_need("libdavit_remote.so", library)
        assert may_need("davit-serve", library)
        for binary in ("davit", "libdavit.so.1", "libdavit_cuda.so"):
            assert not may_need(binary, library)
    assert not may_need("davit-serve", "libvulkan.so.1")

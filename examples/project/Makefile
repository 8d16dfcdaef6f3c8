# PKG_CONFIG_PATH=/opt/davit/lib/pkgconfig make && ./square

CFLAGS += $(shell pkg-config --cflags davit)
LDLIBS += $(shell pkg-config --libs davit)
# For a Davit outside the folders that the system searches.
LDFLAGS += -Wl,-rpath,$(shell pkg-config --variable=libdir davit)

square: square.c

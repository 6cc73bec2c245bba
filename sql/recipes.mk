DEMO_PACKAGES += libsqlite3-mod-spatialite
TEST_PACKAGES += libsqlite3-mod-spatialite

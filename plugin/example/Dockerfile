# Holdfast's image has the Java runtime, Netty's native library and the watchdog.
ARG HOLDFAST=localhost/holdfast:0.2.0
FROM $HOLDFAST
COPY target/lib /opt/example/lib
# The command holdfast-plugin starts Java with this file, so the stock chart runs the example.
COPY plugin.args /opt/holdfast/etc/plugin.args

package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.proto.control.Obstacle;

/** One socket, registered with the kubelet once. */
public interface Endpoint {
  String socketName();

  /** Tells one run of the kubelet from the next. */
  String kubeletRun();

  boolean socketExists();

  /** Sends the resource's present list on the stream. */
  void sendList();

  /** Ends the stream and removes the socket. Calls in flight still get their answers. */
  void close();

  /** Makes endpoints for one resource. */
  interface Opener {
    /**
     * Listens on a new socket and registers it. The listener is called later, never from within.
     *
     * @param shield whether to fail GetDevicePluginOptions, and with it the registration
     */
    Endpoint open(boolean shield, Listener listener);
  }

  /** What becomes of an endpoint. */
  interface Listener {
    /** The kubelet has called ListAndWatch, which is the only proof of a registration. */
    void streamOpened(Endpoint endpoint);

    void streamEnded(Endpoint endpoint);

    /** The kubelet has failed a shield, as intended. */
    void shielded(Endpoint endpoint);

    void failed(Endpoint endpoint, Obstacle obstacle, String detail);
  }
}

package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.proto.control.Obstacle;

/** One socket, registered with the kubelet once. */
public interface Endpoint {
  String socketName();

  /** Identifies the kubelet process that it registered with. It changes with each restart. */
  String kubeletRun();

  /** Reads the disk, so this is the one method that is not called on the event loop. */
  boolean socketExists();

  /** Whether the kubelet has called GetDevicePluginOptions. Up to 1.24 it never does. */
  boolean wasAskedForOptions();

  /** Sends the resource's current list on the stream. */
  void sendList();

  /** Times the kubelet on this stream, if that is due. It is not called on the event loop. */
  default void measureKubelet() {}

  /** Leaves a list that goes out in steps where it is. */
  default void stopSending() {}

  /** Ends the stream and removes the socket. Calls in flight still get their answers. */
  void close();

  /** Opens endpoints for one resource. */
  interface Opener {
    /**
     * Listens on a new socket and registers it. The listener is called later, never during this
     * call.
     *
     * @param decoy whether to fail GetDevicePluginOptions, and with it the registration
     */
    Endpoint open(boolean decoy, Listener listener);
  }

  /** Hears of an endpoint's events, on the event loop. */
  interface Listener {
    /** The kubelet has called ListAndWatch, which is the only proof of a registration. */
    void streamOpened(Endpoint endpoint);

    void streamEnded(Endpoint endpoint);

    /** The kubelet has failed a decoy registration, as intended. */
    void decoyRefused(Endpoint endpoint);

    void failed(Endpoint endpoint, Obstacle obstacle, String detail);
  }
}

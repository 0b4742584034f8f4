package dev.holdfast.common.control;

import dev.holdfast.proto.control.Cause;

/** Why a resource was registered, for logs and events. */
public final class Causes {
  private Causes() {}

  public static String describe(Cause cause) {
    return switch (cause) {
      case CAUSE_START -> "the plugin started serving it";
      case CAUSE_KUBELET_RESTARTED -> "the kubelet restarted";
      case CAUSE_STREAM_ENDED -> "its stream to the kubelet ended";
      case CAUSE_SOCKET_DELETED -> "its socket was deleted";
      case CAUSE_REQUESTED -> "the watchdog asked for it";
      case CAUSE_HANDOVER -> "this pod is taking over from the old one";
      case CAUSE_SUCCESSOR_GONE -> "the pod that was taking over has gone";
      case CAUSE_DISPLACED -> "its list changed while the kubelet did not have the last one";
      case CAUSE_PRECAUTION -> "the kubelet may have been calling another endpoint";
      case CAUSE_UNSPECIFIED, UNRECOGNIZED -> "of an unknown cause";
    };
  }
}

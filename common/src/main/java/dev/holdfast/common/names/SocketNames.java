package dev.holdfast.common.names;

import java.util.regex.Pattern;

/** File names in the kubelet's device-plugin directory. */
public final class SocketNames {
  public static final String KUBELET = "kubelet.sock";
  private static final Pattern OURS = Pattern.compile("holdfast-[0-9a-f]{8}-[0-9]+\\.sock");

  private SocketNames() {}

  /** Leaves the resource's name out: a socket's whole path may have only 107 bytes. */
  public static String ours(String instance, long serial) {
    return "holdfast-" + instance + "-" + serial + ".sock";
  }

  public static boolean isOurs(String fileName) {
    return OURS.matcher(fileName).matches();
  }
}

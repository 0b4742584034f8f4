package dev.holdfast.plugin.family.generic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostLinks;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The host paths that one device grants. The device is offered {@code count} times.
 *
 * @param usbNodes no part of its ID, so that running pods keep theirs when the key is added
 */
record DeviceSet(List<Member> members, List<Member> usbNodes, int count, boolean healthy) {
  /** How a host path enters a container. */
  sealed interface Access {
    /** As a device node. */
    record Node(String permissions) implements Access {}

    /** As a bind mount. */
    record Mount(boolean readOnly) implements Access {}
  }

  /**
   * One granted path. The device is present for as long as {@code probePath} exists on the host.
   */
  record Member(String hostPath, String containerPath, Access access, String probePath) {
    boolean isPresent(HostFiles files) {
      return switch (access) {
        case Access.Node _ -> HostLinks.follow(files, probePath).isPresent();
        // The link may lead to a part of the host that is not mounted here.
        case Access.Mount _ -> HostLinks.isListed(files, probePath);
      };
    }
  }

  /** Returns the replaced plugin's IDs, which the kubelet's checkpoint has for running pods. */
  List<String> ids() {
    MessageDigest sha1 = sha1();
    byte[] paths = String.join("", hostPaths()).getBytes(UTF_8);
    List<String> ids = new ArrayList<>();
    for (int copy = 0; copy < count; copy++) {
      sha1.update(Integer.toString(copy).getBytes(UTF_8));
      // Several versions of a pool are in memory while its file changes, and share their IDs.
      ids.add(HexFormat.of().formatHex(sha1.digest(paths)).intern());
    }
    return ids;
  }

  /** What these copies of the device give. A mount is never exclusive, since it opens no device. */
  List<Grant> grants(List<String> ids) {
    Map<Grant.Kind, List<String>> paths = new TreeMap<>();
    for (Member member : Stream.concat(members.stream(), usbNodes.stream()).toList()) {
      boolean isNode = member.access() instanceof Access.Node;
      boolean once = ids.size() == 1 && isNode;
      paths
          .computeIfAbsent(once ? Grant.Kind.NODES : Grant.Kind.SHARED, _ -> new ArrayList<>())
          .add(isNode ? member.hostPath() : "the mount " + member.hostPath());
    }
    List<Grant> grants = new ArrayList<>();
    paths.forEach((kind, hardware) -> {
      String name =
          hardware.stream()
              .filter(path -> !Grant.isControlNode(path))
              .findFirst()
              .orElse(hardware.getFirst());
      grants.add(new Grant(name, kind, ids, hardware));
    });
    return grants;
  }

  List<String> hostPaths() {
    return members.stream().map(Member::hostPath).toList();
  }

  private static MessageDigest sha1() {
    try {
      return MessageDigest.getInstance("SHA-1");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every Java runtime has SHA-1", e);
    }
  }
}

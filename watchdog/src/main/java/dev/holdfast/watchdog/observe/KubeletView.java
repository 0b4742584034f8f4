package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.rpc.SocketState;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What the kubelet's sockets and files show.
 *
 * @param listed the allocatable devices from the pod-resources API; empty if it did not answer
 * @param stalled whether that API took the call and did not answer in time
 * @param otherSockets other plugins' live sockets; checked only when some count is wrong
 * @param checkpointed the healthy devices of each resource when the kubelet last wrote its
 *     checkpoint
 * @param deletedMount a directory that the watchdog has mounted and that is gone on the host
 * @param pods the last list of pods that was not empty
 * @param holders what the checkpoint adds to that list
 * @param lastPluginExit when another plugin with a socket in the directory was last seen to end
 */
public record KubeletView(
    Path socket,
    SocketState state,
    Optional<Map<String, HealthyIds>> listed,
    boolean stalled,
    List<OtherSocket> otherSockets,
    Optional<Map<String, Integer>> checkpointed,
    Optional<Path> deletedMount,
    Optional<PodList> pods,
    Holders holders,
    Optional<Instant> lastPluginExit) {
  /** For a kubelet whose checkpoint adds nothing to the list of pods. */
  public KubeletView(
      Path socket,
      SocketState state,
      Optional<Map<String, HealthyIds>> listed,
      boolean stalled,
      List<OtherSocket> otherSockets,
      Optional<Map<String, Integer>> checkpointed,
      Optional<Path> deletedMount,
      Optional<PodList> pods) {
    this(
        socket,
        state,
        listed,
        stalled,
        otherSockets,
        checkpointed,
        deletedMount,
        pods,
        Holders.NONE,
        Optional.empty());
  }

  /**
   * What the checkpoint says of the pods that hold devices.
   *
   * @param sinceList by resource, the pods that got devices after the list was made, by their UIDs
   * @param twice the IDs that several pods have, newest first, without those of shared pools
   * @param awaitsList whether a new list is due, and waits for allocations to pause or for a
   *     kubelet that has just started
   * @param all every container that has devices
   */
  public record Holders(
      Map<String, List<String>> sinceList,
      List<HeldTwice> twice,
      boolean awaitsList,
      List<Holder> all) {
    public static final Holders NONE = new Holders(Map.of(), List.of(), false, List.of());

    /** The pods that are known by name, and have a container that {@code which} accepts. */
    public List<PodRef> pods(Predicate<Holder> which) {
      return all.stream()
          .filter(which)
          .flatMap(holder ->
              holder.listed().map(each -> new PodRef(each.pod(), holder.podUid())).stream())
          .distinct()
          .sorted(Comparator.comparing(PodRef::name))
          .toList();
    }
  }

  /**
   * A container that has devices of one resource.
   *
   * @param listed empty for an init container, and for a pod that has ended or is newer than the
   *     list
   * @param goneNode a device node in another vendor's answer that is no longer on the host
   */
  public record Holder(
      String resource, String podUid, Optional<PodDevices> listed, Optional<String> goneNode) {
    public boolean hasAny(Collection<String> ids) {
      return listed.filter(devices -> !Collections.disjoint(devices.ids(), ids)).isPresent();
    }
  }

  /** A device ID, and the pods that have it, each as namespace/name or else by its UID. */
  public record HeldTwice(String resource, String id, List<String> pods) {}

  /** Another plugin's socket, and when the watchdog first saw it. */
  public record OtherSocket(String name, String identity, Instant appeared) {}

  public boolean isDown() {
    return state == SocketState.DEAD || state == SocketState.MISSING;
  }

  /**
   * The pods that have devices of this resource. Those that are newer than the list go by their
   * UIDs.
   */
  public List<String> podsUsing(String resource) {
    Stream<String> named =
        pods.stream()
            .flatMap(list -> list.devices().stream())
            .filter(devices -> devices.resource().equals(resource))
            .map(PodDevices::pod)
            .sorted();
    return Stream.concat(
            named, holders.sinceList().getOrDefault(resource, List.of()).stream().sorted())
        .distinct()
        .toList();
  }

  public Optional<HealthyIds> healthyIds(String resource) {
    return listed.map(all -> HealthyIds.of(resource, all));
  }

  KubeletView with(List<OtherSocket> sockets, Optional<Map<String, Integer>> checkpoint) {
    return new KubeletView(
        socket,
        state,
        listed,
        stalled,
        sockets,
        checkpoint,
        deletedMount,
        pods,
        holders,
        lastPluginExit);
  }
}

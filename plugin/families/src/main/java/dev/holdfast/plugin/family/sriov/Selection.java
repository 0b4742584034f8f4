package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.Observation;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.family.sriov.Selector.Member;
import dev.holdfast.plugin.host.DefaultRoute;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Finds the devices that belong to one pool in one scan. */
final class Selection {
  private static final int MAX_EXPLAINED = 8;

  private final SriovPool definition;
  private final Scan scan;
  private final PoolBuilder pool;
  private final SelectionLog log;
  private final PciInventory candidates;
  private final Map<String, Member> matched = new TreeMap<>();
  private final Set<String> undecided = new HashSet<>();
  private final Map<String, String> ddpProfiles = new HashMap<>();
  private Optional<String> ddpFailure = Optional.empty();

  Selection(SriovPool definition, Scan scan, PoolBuilder pool, SelectionLog log) {
    this.definition = definition;
    this.scan = scan;
    this.pool = pool;
    this.log = log;
    this.candidates = PciInventory.of(scan.host(), definition.settings().type());
  }

  /** Returns the pool's devices in the order of their IDs. */
  List<Member> members() {
    List<SelectorMatch> matches =
        definition.settings().selectors().stream()
            .map(selector -> new SelectorMatch(selector, candidates, scan, pool))
            .toList();
    matches.forEach(match -> collect(match, matches.size() == 1));
    ddpFailure.ifPresent(
        why -> pool.error("ddpProfiles cannot be evaluated, so the pool is rejected: " + why));
    if (matched.isEmpty() && undecided.isEmpty()) {
      explainNoMatch(matches);
    } else {
      matches.forEach(match -> match.warnOfAbsentNames(pool));
    }
    return withoutReserved(withoutDefaultRoute(List.copyOf(matched.values())));
  }

  private void collect(SelectorMatch match, boolean isOnlySelector) {
    Selector.Extras extras = match.selector().extras();
    for (Candidate device : match.shortlist()) {
      if (matched.containsKey(device.id()) || undecided.contains(device.id())) {
        continue;
      }
      Optional<SelectorKey> mismatch =
          match.mismatch(device).or(() -> ddpMismatch(match.selector(), device));
      if (mismatch.isEmpty()) {
        matched.put(device.id(), new Member(device, extras));
      } else if (isOnlySelector && !undecided.contains(device.id())) {
        log.unmatched(device, mismatch.get());
      }
    }
  }

  private Optional<SelectorKey> ddpMismatch(Selector selector, Candidate device) {
    Set<String> wanted = selector.wanted(SelectorKey.DDP_PROFILES);
    if (wanted.isEmpty()) {
      return Optional.empty();
    }
    scan.host().requestRescan();
    switch (definition.ddpTool().profileOf(device)) {
      case DdpTool.Loaded(String profile) -> {
        ddpProfiles.put(device.id(), profile);
        if (!profile.isEmpty() && wanted.contains(profile)) {
          return Optional.empty();
        }
      }
      case DdpTool.Pending _ -> {
        pool.pending(1);
        reserve(device);
        log.unavailable(SelectionLog.State.WAITING, device, "ddptool has not answered yet");
      }
      case DdpTool.Failed(String why) -> {
        reserve(device);
        ddpFailure = ddpFailure.or(() -> Optional.of(why));
      }
    }
    return Optional.of(SelectorKey.DDP_PROFILES);
  }

  /** A device that may be this pool's must not fall to a later, broader one. */
  private void reserve(Candidate device) {
    undecided.add(device.id());
    pool.observe(new Observation.Reservation(device.id()));
  }

  private List<Member> withoutDefaultRoute(List<Member> members) {
    SriovPool.Settings settings = definition.settings();
    if (members.isEmpty()
        || settings.allowDefaultRoute()
        || settings.type() == DeviceType.ACCELERATOR) {
      return members;
    }
    DefaultRoute route = DefaultRoute.of(scan.host());
    Observation unreadable = new Observation.UnreadableRoutes();
    if (!route.readable() && scan.earlierPoolWith(unreadable).isEmpty()) {
      pool.observe(unreadable);
      pool.warning(
          "the node's routes cannot be read, so the function with its default route could be given"
              + " to a pod; mount the host's /proc/1/net at "
              + scan.host().files().mountOf("/proc/1/net"));
    }
    List<Member> kept = new ArrayList<>();
    for (Member member : members) {
      String routeInterface = route.interfaceByDevice().get(member.device().id());
      if (routeInterface == null) {
        kept.add(member);
      } else {
        log.unavailable(
            SelectionLog.State.LEFT_OUT,
            member.device(),
            "the node's default route through "
                + Text.quote(routeInterface)
                + " depends on it; set \"allowDefaultRoute\": true in the pool to offer it anyway");
      }
    }
    return kept;
  }

  private List<Member> withoutReserved(List<Member> members) {
    List<Member> own = new ArrayList<>();
    Map<ResourceName, List<String>> lost = new LinkedHashMap<>();
    for (Member member : members) {
      String id = member.device().id();
      Observation reservation = new Observation.Reservation(id);
      Optional<ResourceName> owner = scan.earlierPoolWith(reservation);
      if (owner.isPresent()) {
        lost.computeIfAbsent(owner.get(), _ -> new ArrayList<>()).add(id);
      } else {
        pool.observe(reservation);
        own.add(member);
      }
    }
    lost.forEach((owner, ids) -> {
      String overlap = Text.some(ids, 4) + " went to " + owner + ", which comes first";
      pool.warning(
          "its selectors overlap with another pool's: "
              + overlap
              + "; narrow that pool, or put this one before it");
      if (own.isEmpty()) {
        pool.shortfall(overlap);
      } else {
        pool.explain(overlap);
      }
    });
    return own;
  }

  private void explainNoMatch(List<SelectorMatch> matches) {
    DeviceType type = definition.settings().type();
    for (int i = 0; i < Math.min(matches.size(), MAX_EXPLAINED); i++) {
      String prefix = matches.size() == 1 ? "" : "selectors[" + i + "]: ";
      Ineligible ineligible = new Ineligible(type, candidates, matches.get(i), scan.host());
      ineligible.reasons().forEach(reason -> pool.shortfall(prefix + reason));
      if (!candidates.all().isEmpty() && !ineligible.namesChildlessPort()) {
        Selectors.explainNoMatch(
            prefix, keys(matches.get(i)), candidates.all(), Candidate::label, pool);
      }
    }
    if (candidates.all().isEmpty()) {
      pool.shortfall("the node has no " + type.key() + " with a driver");
    }
  }

  private List<Selectors.Key<Candidate>> keys(SelectorMatch match) {
    List<Selectors.Key<Candidate>> keys = new ArrayList<>();
    match
        .selector()
        .wanted()
        .forEach((key, wanted) -> {
          if (key != SelectorKey.DDP_PROFILES) {
            keys.add(
                new Selectors.Key<>(
                    key.key(),
                    wanted,
                    device -> match.matches(key, device),
                    device -> values(key, device)));
          } else if (!ddpProfiles.isEmpty()) {
            // ddpProfiles is blamed only if some device has matched all the other keys.
            keys.add(
                new Selectors.Key<>(key.key(), wanted, _ -> false, device -> values(key, device)));
          }
        });
    return keys;
  }

  private List<String> values(SelectorKey key, Candidate device) {
    List<String> values =
        key == SelectorKey.DDP_PROFILES
            ? List.of(ddpProfiles.getOrDefault(device.id(), ""))
            : DeviceAttributes.values(scan.host(), key, device);
    return key == SelectorKey.IS_RDMA
        ? List.of(values.isEmpty() ? "no RDMA device" : "an RDMA device")
        : values;
  }
}

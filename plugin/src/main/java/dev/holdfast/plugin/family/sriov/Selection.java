package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.host.DefaultRoute;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Finds the devices that belong to one pool in one scan. */
final class Selection {
  private static final String ROUTES_WARNING = "the warning about unreadable routes";

  private final SriovPool definition;
  private final Scan scan;
  private final PoolBuilder pool;
  private final SelectionLog account;
  private final Candidates candidates;
  private final Map<String, Member> matched = new TreeMap<>();
  private final Set<String> undecided = new HashSet<>();
  private final Set<String> ddpProfiles = new TreeSet<>();
  private Optional<String> ddpFailure = Optional.empty();

  Selection(SriovPool definition, Scan scan, PoolBuilder pool, SelectionLog account) {
    this.definition = definition;
    this.scan = scan;
    this.pool = pool;
    this.account = account;
    this.candidates = PciInventory.candidates(scan.host(), definition.settings().type());
  }

  /** In the order of their IDs. */
  List<Member> members() {
    List<SelectorMatch> matches =
        definition.settings().selectors().stream()
            .map(selector -> new SelectorMatch(selector, candidates, scan, definition.name(), pool))
            .toList();
    matches.forEach(match -> collect(match, matches.size() == 1));
    ddpFailure.ifPresent(
        why -> pool.error("ddpProfiles cannot be evaluated, so the pool is rejected: " + why));
    if (matched.isEmpty() && undecided.isEmpty()) {
      explainNoMatch(matches);
    }
    return firstComers(withoutDefaultRoute(List.copyOf(matched.values())));
  }

  private void collect(SelectorMatch match, boolean isOnlySelector) {
    Selector.Extras extras = match.selector().extras();
    for (Candidate device : match.shortlist()) {
      if (matched.containsKey(device.id()) || undecided.contains(device.id())) {
        continue;
      }
      Optional<SelectorKey> obstacle =
          match.obstacle(device).or(() -> ddpObstacle(match.selector(), device));
      if (obstacle.isEmpty()) {
        matched.put(device.id(), new Member(device, extras));
      } else if (isOnlySelector && !undecided.contains(device.id())) {
        account.unmatched(device, obstacle.get());
      }
    }
  }

  private Optional<SelectorKey> ddpObstacle(Selector selector, Candidate device) {
    Set<String> wanted = selector.wanted(SelectorKey.DDP_PROFILES);
    if (wanted.isEmpty()) {
      return Optional.empty();
    }
    scan.host().scanAgain();
    switch (definition.ddpTool().profileOf(device)) {
      case DdpTool.Loaded(String profile) -> {
        ddpProfiles.add(profile);
        if (!profile.isEmpty() && wanted.contains(profile)) {
          return Optional.empty();
        }
      }
      case DdpTool.Pending _ -> {
        pool.pending(1);
        reserve(device);
        account.missing("waiting for", device, "ddptool has not answered yet");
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
    var _ = scan.takenBy(device.id(), definition.name());
  }

  private List<Member> withoutDefaultRoute(List<Member> members) {
    SriovPool.Settings settings = definition.settings();
    if (members.isEmpty()
        || settings.allowDefaultRoute()
        || settings.type() == DeviceType.ACCELERATOR) {
      return members;
    }
    DefaultRoute route = DefaultRoute.of(scan.host());
    if (!route.readable() && scan.takenBy(ROUTES_WARNING, definition.name()).isEmpty()) {
      pool.warning(
          "the node's routes cannot be read, so the function with its default route could be given"
              + " to a pod; mount the host's /proc/1/net at "
              + scan.host().files().resolve("/proc/1/net"));
    }
    List<Member> kept = new ArrayList<>();
    for (Member member : members) {
      String through = route.interfaceByDevice().get(member.device().id());
      if (through == null) {
        kept.add(member);
      } else {
        account.missing(
            "left",
            member.device(),
            "the node's default route through "
                + Text.quote(through)
                + " depends on it; set \"allowDefaultRoute\": true in the pool to offer it anyway");
      }
    }
    return kept;
  }

  private List<Member> firstComers(List<Member> members) {
    List<Member> own = new ArrayList<>();
    Map<ResourceName, List<String>> lost = new LinkedHashMap<>();
    for (Member member : members) {
      String id = member.device().id();
      scan.takenBy(id, definition.name())
          .ifPresentOrElse(
              owner -> lost.computeIfAbsent(owner, _ -> new ArrayList<>()).add(id),
              () -> own.add(member));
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
    if (candidates.all().isEmpty()) {
      pool.shortfall("the node has no " + definition.settings().type().key() + " with a driver");
    }
    int shown = Math.min(matches.size(), 8);
    for (int i = 0; i < shown; i++) {
      explainNoMatch(matches.get(i), matches.size() == 1 ? "" : "selectors[" + i + "]: ");
    }
    if (!candidates.driverless().isEmpty()) {
      pool.shortfall("no driver is bound to " + Text.some(candidates.driverless(), 4));
    }
  }

  private void explainNoMatch(SelectorMatch match, String prefix) {
    boolean eachMatches = true;
    for (Map.Entry<SelectorKey, Set<String>> entry : match.selector().wanted().entrySet()) {
      SelectorKey key = entry.getKey();
      boolean isDdp = key == SelectorKey.DDP_PROFILES;
      if (isDdp && ddpProfiles.isEmpty()) {
        // No device got as far as ddptool, so another key is to blame.
        continue;
      }
      boolean matches =
          isDdp ? !Collections.disjoint(entry.getValue(), ddpProfiles) : match.matchesAny(key);
      List<String> wanted = entry.getValue().stream().map(Text::quote).toList();
      String line =
          prefix
              + Selectors.wantedAndFound(
                  key.key(), wanted, isDdp ? ddpProfiles : candidates.values(key), matches);
      if (matches) {
        pool.explain(line);
      } else {
        pool.shortfall(line);
      }
      eachMatches &= matches;
    }
    if (eachMatches && !candidates.all().isEmpty()) {
      pool.shortfall(
          prefix + "each selector matches some device, but no device matches all of them");
    }
  }
}

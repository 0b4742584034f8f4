package dev.holdfast.watchdog.observe;

import dev.holdfast.common.vendor.SocketMatches;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * What is known of other vendors' plugins and drivers, beyond the kubelet's counts.
 *
 * @param sockets for each resource in WATCHDOG_RECONNECT, and each DRA driver
 * @param dra empty unless WATCHDOG_EXPECT names a DRA driver
 */
public record ThirdPartyView(
    Map<String, SocketMatches> sockets, Map<String, Reconnect> reconnects, Optional<DraView> dra) {
  public static final ThirdPartyView NONE =
      new ThirdPartyView(Map.of(), Map.of(), Optional.empty());

  /**
   * What the watchdog's registrations of a resource have left.
   *
   * @param socket the identity of the socket that was reconnected, until its plugin restarts
   * @param at when that was, if this watchdog did it
   * @param dialEnds set after a registration whose success is not known. Until this time the
   *     kubelet may still be dialling. If that fails, kubelets 1.25 to 1.36 forget the resource's
   *     present client, and do not notice the end of its stream.
   */
  public record Reconnect(
      Optional<String> socket, Optional<Instant> at, Optional<Instant> dialEnds) {
    public static final Reconnect NONE =
        new Reconnect(Optional.empty(), Optional.empty(), Optional.empty());
  }

  public Optional<SocketMatches> sockets(String resource) {
    return Optional.ofNullable(sockets.get(resource));
  }

  public Reconnect reconnect(String resource) {
    return reconnects.getOrDefault(resource, Reconnect.NONE);
  }
}

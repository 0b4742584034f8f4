package dev.holdfast.watchdog.diagnose;

import java.util.Optional;

/**
 * What the rules remember about one resource.
 *
 * @param registration the state of {@link RegistrationRule}, {@link ThirdPartyRule} or {@link
 *     DraRule}
 * @param hadDevices whether the resource has had a device since the watchdog started
 */
record ResourceHistory(
    AlertState registration,
    Optional<Registration> lastRegistration,
    AlertState deviceCount,
    ServingRule.Memory serving,
    CompetingPlugins competitors,
    ReconnectRule.Memory reconnect,
    boolean hadDevices) {
  static final ResourceHistory INITIAL =
      new ResourceHistory(
          AlertState.INITIAL,
          Optional.empty(),
          AlertState.INITIAL,
          ServingRule.Memory.INITIAL,
          CompetingPlugins.NONE,
          ReconnectRule.Memory.INITIAL,
          false);

  /** One registration with the kubelet. Each plugin process numbers its own. */
  record Registration(String instance, long number) {}

  /** What a rule has found. {@code detail} explains the symptom, and may be empty. */
  record Update(ResourceHistory history, String detail) {}

  ResourceHistory withRegistration(AlertState next) {
    return new ResourceHistory(
        next, lastRegistration, deviceCount, serving, competitors, reconnect, hadDevices);
  }

  ResourceHistory withDeviceCount(AlertState next) {
    return new ResourceHistory(
        registration, lastRegistration, next, serving, competitors, reconnect, hadDevices);
  }

  ResourceHistory withServing(ServingRule.Memory next) {
    return new ResourceHistory(
        registration, lastRegistration, deviceCount, next, competitors, reconnect, hadDevices);
  }

  ResourceHistory withReconnect(ReconnectRule.Memory next) {
    return new ResourceHistory(
        registration, lastRegistration, deviceCount, serving, competitors, next, hadDevices);
  }

  ResourceHistory withDevices() {
    return new ResourceHistory(
        registration, lastRegistration, deviceCount, serving, competitors, reconnect, true);
  }
}

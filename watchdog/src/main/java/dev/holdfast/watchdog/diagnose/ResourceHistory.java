package dev.holdfast.watchdog.diagnose;

import java.util.Optional;

/**
 * What the rules remember about one resource.
 *
 * @param registration the state of {@link RegistrationRule} or {@link ThirdPartyRule}
 * @param hadDevices whether the resource has had a device since the watchdog started
 */
record ResourceHistory(
    AlertState registration,
    Optional<Registration> lastRegistration,
    AlertState deviceCount,
    ServingRule.Memory serving,
    CompetingPlugins competitors,
    boolean hadDevices) {
  static final ResourceHistory INITIAL =
      new ResourceHistory(
          AlertState.INITIAL,
          Optional.empty(),
          AlertState.INITIAL,
          ServingRule.Memory.INITIAL,
          CompetingPlugins.NONE,
          false);

  /** One registration with the kubelet. Each plugin process numbers its own. */
  record Registration(String instance, long number) {}

  ResourceHistory withRegistration(AlertState next) {
    return new ResourceHistory(
        next, lastRegistration, deviceCount, serving, competitors, hadDevices);
  }

  ResourceHistory withDeviceCount(AlertState next) {
    return new ResourceHistory(
        registration, lastRegistration, next, serving, competitors, hadDevices);
  }

  ResourceHistory withServing(ServingRule.Memory next) {
    return new ResourceHistory(
        registration, lastRegistration, deviceCount, next, competitors, hadDevices);
  }

  ResourceHistory withDevices() {
    return new ResourceHistory(
        registration, lastRegistration, deviceCount, serving, competitors, true);
  }
}

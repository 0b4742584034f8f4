package dev.holdfast.watchdog.diagnose;

/**
 * What the rules remember about one resource.
 *
 * @param hadDevices whether the resource has had a device since the watchdog started
 */
record ResourceHistory(
    RegistrationRule.Memory registration, ReconnectRule.Memory reconnect, boolean hadDevices) {
  static final ResourceHistory INITIAL =
      new ResourceHistory(RegistrationRule.Memory.INITIAL, ReconnectRule.Memory.INITIAL, false);

  ResourceHistory with(RegistrationRule.Memory next) {
    return new ResourceHistory(next, reconnect, hadDevices);
  }

  ResourceHistory with(ReconnectRule.Memory next) {
    return new ResourceHistory(registration, next, hadDevices);
  }

  ResourceHistory withDevices() {
    return new ResourceHistory(registration, reconnect, true);
  }
}

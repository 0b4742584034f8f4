package dev.holdfast.watchdog.diagnose;

/**
 * The history of one resource.
 *
 * @param delivery whether what the plugin has reaches the kubelet and the Node
 * @param supply whether the plugin has what is expected
 * @param registration the last one seen, as "instance/number"
 * @param hadDevices whether it has had any since the watchdog started
 */
record ResourceHistory(
    AlertState delivery,
    AlertState supply,
    ServingRule.Proof proof,
    CompetingPlugins rivals,
    String registration,
    boolean hadDevices) {
  static final ResourceHistory NEW =
      new ResourceHistory(
          AlertState.QUIET,
          AlertState.QUIET,
          ServingRule.Proof.NEW,
          CompetingPlugins.NONE,
          "",
          false);

  ResourceHistory withDelivery(AlertState next) {
    return new ResourceHistory(next, supply, proof, rivals, registration, hadDevices);
  }

  ResourceHistory withSupply(AlertState next) {
    return new ResourceHistory(delivery, next, proof, rivals, registration, hadDevices);
  }

  ResourceHistory withProof(ServingRule.Proof next) {
    return new ResourceHistory(delivery, supply, next, rivals, registration, hadDevices);
  }
}

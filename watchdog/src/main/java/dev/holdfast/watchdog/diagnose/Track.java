package dev.holdfast.watchdog.diagnose;

/**
 * The history of one resource.
 *
 * @param delivery whether what the plugin has reaches the kubelet and the Node
 * @param supply whether the plugin has what is expected
 * @param registration the last one seen, as "instance/number"
 * @param hadDevices whether it has had any since the watchdog started
 */
record Track(
    Episode delivery,
    Episode supply,
    ProofRule.Proof proof,
    Rivals rivals,
    String registration,
    boolean hadDevices) {
  static final Track NEW =
      new Track(Episode.QUIET, Episode.QUIET, ProofRule.Proof.NEW, Rivals.NONE, "", false);

  Track withDelivery(Episode next) {
    return new Track(next, supply, proof, rivals, registration, hadDevices);
  }

  Track withSupply(Episode next) {
    return new Track(delivery, next, proof, rivals, registration, hadDevices);
  }

  Track withProof(ProofRule.Proof next) {
    return new Track(delivery, supply, next, rivals, registration, hadDevices);
  }
}

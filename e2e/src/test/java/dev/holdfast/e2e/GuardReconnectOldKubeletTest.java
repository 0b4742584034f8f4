package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Lab;

/** Up to 1.24 the kubelet dials after it has answered. Its registry follows --root-dir. */
class GuardReconnectOldKubeletTest extends GuardReconnectTest {
  @Override
  Lab startLab() {
    return Lab.start(
        System.getenv().getOrDefault("LAB_KUBERNETES", "1.23.6"), "/var/lib/elsewhere");
  }
}

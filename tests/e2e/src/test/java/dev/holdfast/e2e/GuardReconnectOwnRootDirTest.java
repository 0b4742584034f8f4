package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Lab;

/** The kubelet's plugin registry follows --root-dir, while its device-plugin directory stays. */
class GuardReconnectOwnRootDirTest extends GuardReconnectTest {
  @Override
  Lab startLab() {
    return Lab.start(Lab.version(), "/var/lib/elsewhere");
  }
}

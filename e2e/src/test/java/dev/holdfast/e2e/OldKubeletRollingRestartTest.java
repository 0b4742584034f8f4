package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Lab;

/** Up to 1.24 the kubelet treats a second registration differently. */
class OldKubeletRollingRestartTest extends RollingRestartTest {
  @Override
  Lab startLab() {
    return Lab.start("1.23.6");
  }
}

package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Lab;
import org.junit.jupiter.api.Tag;

@Tag("matrix")
class Handover123Test extends HandoverScenarios {
  @Override
  Lab startLab() {
    return Lab.start("1.23.6");
  }
}

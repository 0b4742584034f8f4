package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Lab;

class Handover129Test extends HandoverScenarios {
  @Override
  Lab startLab() {
    return Lab.start("1.29.4");
  }
}

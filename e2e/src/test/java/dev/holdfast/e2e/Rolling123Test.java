package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Lab;


class Rolling123Test extends RollingRestarts {
  @Override
  Lab startLab() {
    return Lab.start("1.23.6");
  }
}

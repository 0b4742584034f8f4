package dev.holdfast.e2e;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** A variant of another test, which only {@code scripts/soak --matrix} has the time for. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledIfEnvironmentVariable(named = "LAB_MATRIX", matches = ".*")
@interface MatrixOnly {}

/** Users, groups, roles and their policies, managed through AWS's IAM and STS APIs. */
@NullMarked
package io.tarn.gateway.iam;

import org.jspecify.annotations.NullMarked;

package io.tarn.cli;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.tarn.cluster.DurableFiles;
import io.tarn.cluster.Freshness;
import io.tarn.cluster.Member;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.net.Network;
import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import io.tarn.ec.VectorModule;
import io.tarn.placement.ClusterReport;
import io.tarn.placement.Syncs;
import io.tarn.placement.TierAdmin;
import io.tarn.placement.stored.ColdTarget;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TierPolicy;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Maven lets a module see everything below it. These rules say what it may use. */
class ModuleBoundariesTest {
    private static final JavaClasses TARN = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("io.tarn");

    @Test
    void everyClassIsInAModuleThatHasARule() {
        classes()
                .should()
                .resideInAnyPackage(
                        packages("ec", "cluster", "metadata", "placement", "cache", "objects", "gateway", "cli"))
                .check(TARN);
    }

    @Test
    void theBottomModulesStandAlone() {
        mayUseOnly("ec", modules());
        mayUseOnly("cluster", modules());
    }

    @Test
    void theTwoManagersDoNotKnowEachOther() {
        mayUseOnly("metadata", modules("cluster"));
        mayUseOnly("placement", modules("cluster", "ec"));
        mayUseOnly("cache", modules("cluster"));
    }

    @Test
    void objectsChoosesACodeButComputesNoParity() {
        mayUseOnly(
                "objects",
                modules("metadata", "placement", "cache", "cluster")
                        .or(belongToAnyOf(Scheme.class, KernelKind.class, VectorModule.class)));
    }

    @Test
    void theGatewayKnowsNamesButNotWhereBytesAre() {
        mayUseOnly(
                "gateway",
                modules("objects", "metadata")
                        .or(belongToAnyOf(StoreException.class, Freshness.class, Member.class))
                        .or(belongToAnyOf(ClusterReport.class, Syncs.class))
                        .or(belongToAnyOf(TierAdmin.Report.class, TierAdmin.Usage.class))
                        .or(belongToAnyOf(TierPolicy.class, Tier.class, ColdTarget.class)));
    }

    @Test
    void theProgramOnlyWires() {
        mayUseOnly(
                "cli",
                modules("gateway", "objects")
                        .or(belongToAnyOf(Scheme.class, KernelKind.class, VectorModule.class))
                        .or(belongToAnyOf(StoreException.class, DurableFiles.class, Network.class)));
    }

    @Test
    void thereIsNoHttpBelowTheGateway() {
        onlyIn(
                modules("gateway", "cli"),
                "io.vertx..",
                "io.netty.handler.codec.http..",
                "java.net.http..",
                "com.sun.net.httpserver..");
    }

    @Test
    void onlyClusterKnowsRatisAndRocksDb() {
        onlyIn(modules("cluster"), "org.apache.ratis..", "org.rocksdb..");
    }

    private static void mayUseOnly(String module, DescribedPredicate<JavaClass> allowed) {
        noClasses()
                .that(modules(module))
                .should()
                .dependOnClassesThat(
                        resideInAPackage("io.tarn..").and(not(modules(module))).and(not(allowed)))
                .check(TARN);
    }

    private static void onlyIn(DescribedPredicate<JavaClass> users, String... libraries) {
        noClasses()
                .that(not(users))
                .should()
                .dependOnClassesThat(resideInAnyPackage(libraries))
                .check(TARN);
    }

    private static DescribedPredicate<JavaClass> modules(String... names) {
        return resideInAnyPackage(packages(names));
    }

    private static String[] packages(String... modules) {
        return Arrays.stream(modules).map(name -> "io.tarn." + name + "..").toArray(String[]::new);
    }
}

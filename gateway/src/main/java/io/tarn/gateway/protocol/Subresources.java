package io.tarn.gateway.protocol;

import java.util.Set;

/**
 * The query parameters that select an operation in S3, whether or not Tarn has it, then Tarn's own. Other parameters may be ignored, as
 * on AWS; these never may, or {@code DELETE /bucket?policy} would delete the bucket.
 */
public final class Subresources {
    private static final Set<String> NAMES = Set.copyOf(Text.split("""
            abac,accelerate,acl,analytics,annotation,attributes,cors,delete,encryption,intelligent-tiering,inventory,
            legal-hold,lifecycle,location,logging,metadataAnnotationTable,metadataConfiguration,
            metadataInventoryTable,metadataJournalTable,metadataTable,metrics,notification,object-lock,
            ownershipControls,policy,policyStatus,publicAccessBlock,renameObject,replication,requestPayment,restore,
            retention,select,session,tagging,torrent,uploadId,uploads,versioning,versions,website,
            batch,member""", ','));

    private Subresources() {}

    public static boolean contains(String parameter) {
        return NAMES.contains(parameter);
    }
}

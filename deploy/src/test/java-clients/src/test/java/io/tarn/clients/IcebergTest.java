package io.tarn.clients;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IcebergTest {
    private static final String WAREHOUSE = "s3://" + Target.BUCKET + "/iceberg";
    private static final Schema SCHEMA = new Schema(
            Types.NestedField.required(1, "id", Types.IntegerType.get()),
            Types.NestedField.required(2, "text", Types.StringType.get()));

    @Test
    void appendsScansTravelsBackAndPurges(@TempDir Path folder) throws IOException {
        try (JdbcCatalog catalog = new JdbcCatalog()) {
            catalog.initialize(
                    "tarn",
                    Map.of(
                            "uri",
                            "jdbc:sqlite:" + folder.resolve("catalog.db"),
                            "warehouse",
                            WAREHOUSE,
                            "io-impl",
                            "org.apache.iceberg.aws.s3.S3FileIO",
                            "client.region",
                            "us-east-1",
                            "s3.endpoint",
                            Target.ENDPOINT,
                            "s3.path-style-access",
                            "true",
                            "s3.access-key-id",
                            Target.ACCESS_KEY,
                            "s3.secret-access-key",
                            Target.SECRET_KEY,
                            "s3.multipart.part-size-bytes",
                            Integer.toString(5 * Target.MIB)));
            TableIdentifier name = TableIdentifier.of("corpus", "texts");
            Table table = catalog.createTable(name, SCHEMA);
            append(table, "a b+c.parquet", 0, 100);
            long firstSnapshot = table.currentSnapshot().snapshotId();
            DataFile big = append(table, "big.parquet", 100, 3000);
            assertThat(big.fileSizeInBytes())
                    .as("enough for a multipart upload")
                    .isGreaterThan(8L * Target.MIB);

            Table loaded = catalog.loadTable(name);
            assertHolds(IcebergGenerics.read(loaded), 3000);
            assertHolds(IcebergGenerics.read(loaded).useSnapshot(firstSnapshot), 100);

            S3FileIO io = (S3FileIO) loaded.io();
            assertThat(io.listPrefix(WAREHOUSE))
                    .anyMatch(file -> file.location().equals(big.location()));
            assertThat(catalog.dropTable(name, true)).isTrue();
            assertThat(io.listPrefix(WAREHOUSE)).isEmpty();
        }
    }

    private static DataFile append(Table table, String file, int firstId, int endId) throws IOException {
        DataWriter<Record> writer = Parquet.writeData(
                        table.io().newOutputFile(table.locationProvider().newDataLocation(file)))
                .schema(SCHEMA)
                .withSpec(PartitionSpec.unpartitioned())
                .createWriterFunc(GenericParquetWriter::create)
                .set("write.parquet.compression-codec", "uncompressed")
                .build();
        try (writer) {
            for (int id = firstId; id < endId; id++) {
                writer.write(GenericRecord.create(SCHEMA).copy("id", id, "text", text(id)));
            }
        }
        table.newAppend().appendFile(writer.toDataFile()).commit();
        return writer.toDataFile();
    }

    private static void assertHolds(IcebergGenerics.ScanBuilder scan, int rows) throws IOException {
        Map<Object, Object> found = new HashMap<>();
        try (CloseableIterable<Record> records = scan.build()) {
            records.forEach(record -> found.put(record.getField("id"), record.getField("text")));
        }
        assertThat(found.size()).isEqualTo(rows);
        for (int id = 0; id < rows; id++) {
            assertThat(found.get(id)).isEqualTo(text(id));
        }
    }

    private static String text(int id) {
        return HexFormat.of().formatHex(Target.randomBytes(id + 1));
    }
}

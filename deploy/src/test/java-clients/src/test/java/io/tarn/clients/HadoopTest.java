package io.tarn.clients;

import static io.tarn.clients.Target.AWKWARD_NAMES;
import static io.tarn.clients.Target.MIB;
import static io.tarn.clients.Target.randomBytes;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.apache.hadoop.fs.s3a.commit.magic.MagicS3GuardCommitter;
import org.apache.hadoop.mapreduce.JobStatus;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.TaskType;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.PathOutputCommitterFactory;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.hadoop.util.functional.RemoteIterators;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;

/** S3A as a file system, and the calls that a Spark job makes to the magic committer. */
class HadoopTest {
    private static final byte[] THREE_PARTS = randomBytes(11 * MIB);

    private final Configuration settings = new Configuration();
    private Path output;
    private S3AFileSystem files;

    @BeforeEach
    void connect(TestInfo test) throws IOException {
        settings.set("fs.s3a.endpoint", Target.ENDPOINT);
        settings.set("fs.s3a.endpoint.region", "us-east-1");
        settings.set("fs.s3a.path.style.access", "true");
        settings.set("fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider");
        settings.set("fs.s3a.access.key", Target.ACCESS_KEY);
        settings.set("fs.s3a.secret.key", Target.SECRET_KEY);
        settings.set("fs.s3a.committer.name", "magic");

        settings.set("fs.s3a.multipart.size", "5M");
        settings.set("fs.s3a.multipart.threshold", "5M");
        settings.set("fs.s3a.attempts.maximum", "0");
        settings.set("fs.s3a.retry.limit", "0");
        settings.set("fs.s3a.fast.upload.buffer", "array");
        output = new Path("s3a://" + Target.BUCKET + "/hadoop/"
                + test.getTestMethod().orElseThrow().getName());
        files = (S3AFileSystem) output.getFileSystem(settings);
    }

    @Test
    void renamesSeeksAndDeletes() throws IOException {
        for (String name : AWKWARD_NAMES) {
            write(new Path(output, "first/" + name), randomBytes(name.length()));
        }
        write(new Path(output, "first/big"), THREE_PARTS);
        assertThat(files.rename(new Path(output, "first"), new Path(output, "second")))
                .isTrue();

        assertThat(listing()).hasSize(AWKWARD_NAMES.size() + 1).allMatch(name -> name.startsWith("second/"));
        for (String name : AWKWARD_NAMES) {
            assertThat(read("second/" + name, 0)).isEqualTo(randomBytes(name.length()));
        }
        assertThat(read("second/big", 4 * MIB)).isEqualTo(Arrays.copyOfRange(THREE_PARTS, 4 * MIB, 11 * MIB));
        assertThat(files.delete(output, true)).isTrue();
        assertThat(files.exists(output)).isFalse();
    }

    @Test
    void committedJobShowsOnlyItsCommittedTasks() throws IOException {
        Attempt driver = attempt(0, 0);
        driver.committer.setupJob(driver.context);
        Attempt failed = run(attempt(1, 0), "part-1", randomBytes(10));
        failed.committer.abortTask(failed.context);
        run(attempt(1, 1), "part-1", THREE_PARTS).commit();
        run(attempt(2, 0), "day=2 b/part-2", randomBytes(100)).commit();
        assertThat(files.exists(new Path(output, "part-1"))).isFalse();

        driver.committer.commitJob(driver.context);
        assertThat(listing()).containsExactly("_SUCCESS", "day=2 b/part-2", "part-1");
        assertThat(read("part-1", 0)).isEqualTo(THREE_PARTS);
        assertThat(read("day=2 b/part-2", 0)).isEqualTo(randomBytes(100));
        assertThat(files.listMultipartUploads(files.pathToKey(output))).isEmpty();
    }

    @Test
    void abortedJobLeavesNothing() throws IOException {
        Attempt driver = attempt(0, 0);
        driver.committer.setupJob(driver.context);
        run(attempt(1, 0), "part-1", randomBytes(100)).commit();
        run(attempt(2, 0), "part-2", randomBytes(200));
        assertThat(files.listMultipartUploads(files.pathToKey(output))).hasSize(2);

        driver.committer.abortJob(driver.context, JobStatus.State.KILLED);
        assertThat(listing()).isEmpty();
        assertThat(files.listMultipartUploads(files.pathToKey(output))).isEmpty();
    }

    private record Attempt(TaskAttemptContext context, PathOutputCommitter committer) {
        void commit() throws IOException {
            committer.commitTask(context);
        }
    }

    private Attempt attempt(int task, int number) throws IOException {
        TaskAttemptContext context =
                new TaskAttemptContextImpl(settings, new TaskAttemptID("2025", 1, TaskType.MAP, task, number));
        PathOutputCommitter committer = PathOutputCommitterFactory.createCommitter(output, context);
        assertThat(committer).isInstanceOf(MagicS3GuardCommitter.class);
        return new Attempt(context, committer);
    }

    private Attempt run(Attempt attempt, String name, byte[] body) throws IOException {
        attempt.committer.setupTask(attempt.context);
        write(new Path(attempt.committer.getWorkPath(), name), body);
        return attempt;
    }

    private void write(Path path, byte[] body) throws IOException {
        try (OutputStream out = files.create(path, false)) {
            out.write(body);
        }
    }

    private byte[] read(String name, long offset) throws IOException {
        try (FSDataInputStream in = files.open(new Path(output, name))) {
            in.seek(offset);
            return in.readAllBytes();
        }
    }

    private List<String> listing() throws IOException {
        return RemoteIterators.toList(files.listFiles(output, true)).stream()
                .map(file -> output.toUri().relativize(file.getPath().toUri()).getPath())
                .toList();
    }
}

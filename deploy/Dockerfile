# Build it in the unpacked release archive:  docker build -f deploy/Dockerfile -t tarn:0.1.0 .
FROM eclipse-temurin:25-jre

COPY bin /opt/tarn/bin
COPY lib /opt/tarn/lib
# Group 0 may write too: a platform that picks the user's number puts it in that group.
RUN /opt/tarn/bin/tarn-prepare && install -d -o 10001 -g 0 -m 775 /data

ENV PATH=/opt/tarn/bin:$PATH TARN_DATA=/data TARN_LISTEN=0.0.0.0:9000 TARN_MONITOR_LISTEN=0.0.0.0:9002
USER 10001:10001
WORKDIR /data
EXPOSE 9000 9001 9002 9100
# The base image has no curl.
HEALTHCHECK --interval=10s --start-period=2m CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/9002 && printf 'GET /_tarn/health/ready HTTP/1.0\\r\\n\\r\\n' >&3 && head -n 1 <&3 | grep -q ' 200 '"]
ENTRYPOINT ["tarn"]
CMD ["server"]

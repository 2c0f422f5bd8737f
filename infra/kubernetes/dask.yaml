# A Dask cluster for wheeltap. docs/deployment.md says how to make the two secrets that it refers to.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dask-tls
# Dask runs any code that it is sent and has no passwords, so each peer must show this certificate.
data:
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY: /tls/tls.key
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY: /tls/tls.key
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /tls/tls.crt
  DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY: /tls/tls.key
---
apiVersion: v1
kind: Service
metadata:
  name: dask-scheduler
spec:
  type: ClusterIP
  selector: { app: wheeltap-dask, role: scheduler }
  ports:
    - { name: dask, port: 8786 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dask
spec:
  podSelector:
    matchLabels: { app: wheeltap-dask }
  policyTypes: [Ingress]
  ingress:
    # Workers listen on ports of their own choice.
    - from:
        - podSelector:
            matchLabels: { app: wheeltap-dask }
    - from:
        - podSelector:
            matchLabels: { wheeltap-client: "true" }
      ports:
        - port: 8786
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dask-scheduler
spec:
  replicas: 1
  # Two schedulers behind one Service would split the workers between them.
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: wheeltap-dask, role: scheduler }
  template:
    metadata:
      labels: { app: wheeltap-dask, role: scheduler }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # Dask would read DASK_SCHEDULER_PORT and the like as its settings
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: scheduler
          image: wheeltap
          imagePullPolicy: Never # until image names your own registry; a public image of this name is not ours
          # Dask serves HTTP without a password even with no dashboard, so that stays inside the pod.
          command: [dask, scheduler, --protocol, tls, --host, 0.0.0.0, --port, "8786",
                    --no-dashboard, --dashboard-address, "127.0.0.1:8787"]
          envFrom:
            - configMapRef: { name: dask-tls }
          readinessProbe:
            exec:
              command: [python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health')"]
            timeoutSeconds: 10
          resources:
            requests: { cpu: 250m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
            - { name: home, mountPath: /home/wheeltap }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tls, secret: { secretName: dask-tls, defaultMode: 0440 } }
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dask-worker
spec:
  replicas: 2
  selector:
    matchLabels: { app: wheeltap-dask, role: worker }
  template:
    metadata:
      labels: { app: wheeltap-dask, role: worker }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # Dask would read DASK_SCHEDULER_PORT and the like as its settings
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: wheeltap
          imagePullPolicy: Never # until image names your own registry; a public image of this name is not ours
          command: [dask, worker, "tls://dask-scheduler:8786", --nthreads, "1", --memory-limit, 4GiB,
                    --no-dashboard, --dashboard-address, "127.0.0.1:0"]
          envFrom:
            - configMapRef: { name: dask-tls }
            - secretRef: { name: wheeltap-store }
          resources:
            requests: { cpu: "1", memory: 4Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
            - { name: home, mountPath: /home/wheeltap }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tls, secret: { secretName: dask-tls, defaultMode: 0440 } }
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }

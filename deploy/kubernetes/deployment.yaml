apiVersion: apps/v1
kind: Deployment
metadata:
  name: recall
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    spec:
      automountServiceAccountToken: false
      # The Service would otherwise set RECALL_PORT to a URL.
      enableServiceLinks: false
      # The preStop pause, then 30 s for running answers.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: recall
          image: recall
          ports:
            - { name: http, containerPort: 8000 }
          envFrom:
            - secretRef: { name: recall }
          env:
            # Named, so that a pod does not start without it and keep a memory of its own.
            - name: RECALL_STORE
              valueFrom:
                secretKeyRef: { name: recall, key: RECALL_STORE }
          # All three ask only the process. A database that is down is down for every replica alike.
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 5
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] } # Until the Service has stopped sending requests.
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { cpu: "2", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }

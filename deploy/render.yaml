services:
  - type: web
    name: recall
    runtime: docker
    plan: standard
    dockerfilePath: ./deploy/Dockerfile
    dockerContext: .
    healthCheckPath: /health
    maxShutdownDelaySeconds: 40
    envVars:
      - key: APP_API_KEY
        generateValue: true
      - key: RECALL_STORE
        fromDatabase: { name: recall-memory, property: connectionString }
      - key: REDIS_URL
        fromService: { type: keyvalue, name: recall-limits, property: connectionString }
      - key: FORWARDED_ALLOW_IPS # Render's proxy comes from its private network.
        value: 10.0.0.0/8
      - key: DATABASE_URL
        sync: false
      - key: GEMINI_API_KEY
        sync: false

  - type: keyvalue
    name: recall-limits
    plan: free
    ipAllowList: []

databases:
  - name: recall-memory
    plan: basic-256mb
    postgresMajorVersion: "17"
    ipAllowList: []

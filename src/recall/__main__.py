from recall.cli.main import main

raise SystemExit(main())

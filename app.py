"""The dashboard: `streamlit run app.py`, or `forecast app`.

Streamlit imports this file once to get the server, and then runs it as a script for every interaction.
"""

if __name__ == "__main__":
    from forecast.dashboard.page import main

    main()
else:
    from forecast.core.config import limit_blas_threads

    limit_blas_threads()

    import streamlit as st
    from starlette.middleware import Middleware

    from forecast.dashboard.lifespan import run_lifespan
    from forecast.dashboard.owner import OwnerCookieSetter
    from forecast.dashboard.uploads import UploadLimiter

    app = st.App(__file__, lifespan=run_lifespan, middleware=[Middleware(UploadLimiter), Middleware(OwnerCookieSetter)])

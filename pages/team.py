import streamlit as st

from prodsim_core.ui import team
from prodsim_core.ui.shell import start_page

visit = start_page("team")
if visit.person is None:
    st.info(
        "Only this machine can reach the app now, so nobody signs in. To share it, start it with "
        "`prodsim serve --host 0.0.0.0`. Everyone then needs an invite.",
        icon=":material/lan:",
    )
team.invite_form()
st.subheader("People", anchor=False)
team.show_members(visit)

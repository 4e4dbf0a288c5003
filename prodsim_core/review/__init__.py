"""What a judge, an audit and people's answers make of the same-product decision."""

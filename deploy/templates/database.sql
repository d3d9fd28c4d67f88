-- Run once, as PostgreSQL's administrator.
CREATE ROLE iwlab LOGIN PASSWORD '{database_password}';
CREATE DATABASE iwlab OWNER iwlab ENCODING 'UTF8' TEMPLATE template0;
REVOKE ALL ON DATABASE iwlab FROM PUBLIC;

-- A statement that fails would be logged with the answer or the payee in it.
ALTER DATABASE iwlab SET log_min_error_statement = panic;
ALTER DATABASE iwlab SET log_error_verbosity = terse;
